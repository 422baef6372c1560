<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ title[:16] }}</ShortName>
  <Description>Search with {{ title[:1000] }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml" width="16" height="16">{{ base }}static/icon.svg</Image>
  <Url type="text/html" template="{{ base }}?q={searchTerms}"/>
  <Url type="application/atom+xml" indexOffset="0" template="{{ base }}api/search.xml?q={searchTerms}&amp;offset={startIndex}&amp;limit={count}"/>
  <Url type="application/x-suggestions+json" rel="suggestions" template="{{ base }}api/suggest?q={searchTerms}"/>
  <Url type="application/opensearchdescription+xml" rel="self" template="{{ base }}opensearch.xml"/>
</OpenSearchDescription>
