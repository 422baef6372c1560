"""One reader for each document format other than HTML. `tse_spider.extract.registry` lists them."""
