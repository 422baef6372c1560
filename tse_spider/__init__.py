"""The crawler: the Scrapy project, the store, link analysis, reports and the `tse` command."""
