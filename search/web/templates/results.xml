<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
  <title type="text">{{ results.query }} – {{ title }}</title>
  <id>{{ base }}api/search.xml?{{ links["self"] }}</id>
  <updated>{{ now }}</updated>
  <author><name>{{ title }}</name></author>
  {% for relation, parameters in links.items() %}
  <link rel="{{ relation }}" type="application/atom+xml" href="{{ base }}api/search.xml?{{ parameters }}"/>
  {% endfor %}
  <link rel="alternate" type="text/html" href="{{ base }}?q={{ results.query|quoted }}"/>
  <link rel="search" type="application/opensearchdescription+xml" href="{{ base }}opensearch.xml"/>
  <opensearch:totalResults>{{ results.total }}</opensearch:totalResults>
  <opensearch:startIndex>{{ query.offset }}</opensearch:startIndex>
  <opensearch:itemsPerPage>{{ query.limit }}</opensearch:itemsPerPage>
  <opensearch:Query role="request" searchTerms="{{ results.query }}" startIndex="{{ query.offset }}" count="{{ query.limit }}"/>
  {% if results.corrected %}
  <opensearch:Query role="correction" searchTerms="{{ results.corrected }}"/>
  {% endif %}
  {% for hit in results.hits %}
  <entry>
    <title type="text">{{ hit.title }}</title>
    <link href="{{ hit.link if hit.url is public else base ~ 'saved?url=' ~ hit.url|quoted }}"/>
    <id>{{ hit.url }}</id>
    <updated>{{ (hit.date ~ 'T00:00:00+00:00')[:25] if hit.date else now }}</updated>
    <summary type="text">{{ hit.snippet }}</summary>
  </entry>
  {% endfor %}
</feed>
