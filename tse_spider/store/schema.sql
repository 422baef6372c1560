-- The store's format. Times are seconds since the epoch. Any change needs a new FORMAT_VERSION.

-- 'identity', 'contact', 'cookies SITE' for each site that sets any, 'readers', and 'ban version', which rises
-- with each change of bans or private sites. garbage.py keeps 'last collection' and 'last pruned change'.
CREATE TABLE metadata (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO metadata VALUES ('identity', lower(hex(randomblob(16)))), ('ban version', 0);

-- One process that crawled. Kept up to date as it runs, so a kill loses only the last second.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    started REAL NOT NULL,
    seconds REAL NOT NULL DEFAULT 0,
    cpu_seconds REAL NOT NULL DEFAULT 0,
    requests INTEGER NOT NULL DEFAULT 0,  -- robots.txt and retries included
    visited INTEGER NOT NULL DEFAULT 0    -- URLs of the frontier that were fetched
);

-- One crawl of a group of seeds, from start to end. A run may work on several, and a pass may take several runs.
CREATE TABLE passes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    options TEXT NOT NULL,  -- JSON
    resume_key TEXT NOT NULL,  -- a run with another key does not resume it: JOBDIR's id, or a cluster's key
    status TEXT NOT NULL DEFAULT 'running',
    started REAL NOT NULL,
    ended REAL,
    stored INTEGER NOT NULL DEFAULT 0,    -- pages that it fetched or found unchanged, duplicates aside
    added INTEGER NOT NULL DEFAULT 0,
    changed INTEGER NOT NULL DEFAULT 0,
    unchanged INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0,
    withheld INTEGER NOT NULL DEFAULT 0,  -- pages whose loss is held back until the user confirms
    failed INTEGER NOT NULL DEFAULT 0,    -- URLs whose status is in the group FAILED
    reached INTEGER NOT NULL DEFAULT 0,   -- URLs that responded with a page, wanted or not
    login_failed INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE pass_runs (pass INTEGER, run INTEGER, PRIMARY KEY (pass, run)) WITHOUT ROWID;

CREATE TABLE seeds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL UNIQUE,
    pass INTEGER NOT NULL,  -- its latest, which holds its options
    roots TEXT NOT NULL     -- JSON: the URLs that its scope is measured from, as redirects left them
);
CREATE INDEX seeds_by_pass ON seeds (pass);

-- An origin. The figures are those of the latest pass that sent it a request.
CREATE TABLE sites (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL UNIQUE,
    pass INTEGER NOT NULL DEFAULT 0,
    software TEXT NOT NULL DEFAULT '',     -- its Server header
    requests INTEGER NOT NULL DEFAULT 0,
    gaps INTEGER NOT NULL DEFAULT 0,       -- how many times between two requests were measured
    gap_total REAL NOT NULL DEFAULT 0,
    gap_least REAL,
    gap_most REAL,
    trouble TEXT NOT NULL DEFAULT '',      -- why the crawl gave up on it, if it did
    delay REAL NOT NULL DEFAULT 0,         -- the least gap, Crawl-delay included
    ready_at REAL NOT NULL DEFAULT 0,      -- no request before this, even from the next run
    sitemaps TEXT NOT NULL DEFAULT '[]'    -- JSON: those that robots.txt names
);

-- Every URL that was seen, until garbage.py finds that nothing refers to it.
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,                -- what its latest visit found; see url_status.py
    detail TEXT NOT NULL DEFAULT '',   -- on a page or sitemap, a limit that cut it
    target INTEGER,                    -- where it redirects to
    seed INTEGER,                      -- the start of the shortest path to it; NULL if none was followed
    depth INTEGER,
    referrer INTEGER,                  -- the URL before it on that path
    withdrawn INTEGER NOT NULL DEFAULT 0  -- its page was removed because its server refuses it
);

-- The frontier: what each unfinished pass has reached.
CREATE TABLE visits (
    pass INTEGER,
    url INTEGER,
    site INTEGER,
    state INTEGER NOT NULL,
    priority REAL NOT NULL,
    seed INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    role INTEGER NOT NULL,
    redirects INTEGER NOT NULL,  -- in a row, on the way here
    streak INTEGER NOT NULL,     -- links in a row between URLs that differ only in their numbers
    tries INTEGER NOT NULL DEFAULT 0,
    inlinks INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (pass, url)
) WITHOUT ROWID;
CREATE INDEX queue ON visits (pass, site, priority) WHERE state = 0;

-- Each distinct content once, with the response that it came in. See contents.py, records.py and blobs.py.
CREATE TABLE contents (
    id INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL UNIQUE,
    site INTEGER NOT NULL,        -- a hash of its host
    dictionary INTEGER NOT NULL,  -- 0 if it has none
    is_sample INTEGER NOT NULL,   -- the dictionary was trained on this very record
    record BLOB NOT NULL
);
CREATE INDEX contents_by_dictionary ON contents (site, dictionary, is_sample);
CREATE TABLE dictionaries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site INTEGER NOT NULL,
    samples INTEGER NOT NULL,  -- how many records it was trained on
    data BLOB NOT NULL,
    copy BLOB NOT NULL
);
CREATE INDEX dictionaries_by_site ON dictionaries (site);

-- The URLs that hold a content. One for each content is canonical: it is indexed, and the rest are duplicates.
CREATE TABLE pages (
    url INTEGER PRIMARY KEY,
    content INTEGER NOT NULL,
    is_canonical INTEGER NOT NULL,
    canonical_rank INTEGER NOT NULL,  -- its rel=canonical: 0 names itself, 1 is absent, 2 names another URL
    etag TEXT NOT NULL,
    last_modified TEXT NOT NULL,
    fetched REAL NOT NULL,
    link_count INTEGER NOT NULL,
    needs_javascript INTEGER NOT NULL,
    login_wall INTEGER NOT NULL,
    imported INTEGER NOT NULL,
    banned INTEGER NOT NULL DEFAULT 0,
    login TEXT NOT NULL DEFAULT '',        -- the URL of the seed whose credentials fetched it
    private_site TEXT NOT NULL DEFAULT ''  -- see private_sites.py
);
CREATE INDEX pages_by_content ON pages (content);

-- New copies of stored pages that wait for the end of their pass; see frontier/refresh_guard.py.
CREATE TABLE pending (
    url INTEGER PRIMARY KEY,
    pass INTEGER NOT NULL,
    targets BLOB NOT NULL,  -- with `flags`, its links as in `links`
    flags BLOB NOT NULL,
    page BLOB NOT NULL      -- the item and the response
);

-- A URL's links as three parallel little-endian arrays: u32 ids of urls, u32 ids of texts, u8 flags.
CREATE TABLE links (
    source INTEGER PRIMARY KEY,
    targets BLOB NOT NULL,
    texts BLOB NOT NULL,
    flags BLOB NOT NULL,
    checksum INTEGER NOT NULL DEFAULT 0  -- XXH32 of the three
);
CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
INSERT INTO texts VALUES (0, '');

-- The signs that a page (`source`) shows of a URL being an action; see extract/actions/. A URL that is its own
-- source showed the sign in its response.
CREATE TABLE action_links (
    target INTEGER, source INTEGER, certainty INTEGER NOT NULL, description TEXT NOT NULL,
    PRIMARY KEY (target, source)
) WITHOUT ROWID;
CREATE INDEX action_links_by_source ON action_links (source);

-- The size and times that a folder's file had when it was last read, with the options that it was read with.
CREATE TABLE files (url INTEGER PRIMARY KEY, version TEXT NOT NULL);

-- What `tse run` knows about when URLs change. See freshness/.
CREATE TABLE watched (
    seed INTEGER,
    url INTEGER,
    depth INTEGER NOT NULL,
    role INTEGER NOT NULL,
    referrer INTEGER,                    -- the sitemap or page in which a watch found it
    checked REAL NOT NULL DEFAULT 0,
    rate REAL NOT NULL DEFAULT 0,        -- changes a second that no sitemap announced, lately
    least_rate REAL NOT NULL DEFAULT 0,  -- of a URL that tells of others: a sitemap, a feed or a seed
    hint REAL NOT NULL DEFAULT 0,        -- the chance that it is new or has changed, as announced
    PRIMARY KEY (seed, url)
) WITHOUT ROWID;
CREATE INDEX watched_by_time ON watched (seed, checked);
CREATE INDEX promising ON watched (seed) WHERE hint > 0 OR rate > 0 OR least_rate > 0;

-- A sitemap or feed as `tse run` last read it. Each entry is a u64: its id of urls, then the XXH32 of its date.
CREATE TABLE listings (
    seed INTEGER, url INTEGER, entries BLOB NOT NULL, etag TEXT NOT NULL, last_modified TEXT NOT NULL,
    PRIMARY KEY (seed, url)
);

-- Pages to extract again from their stored bytes, in the order of the rowids. See crawl/reparse.py.
CREATE TABLE reparse_queue (url INTEGER NOT NULL UNIQUE, is_duplicate INTEGER NOT NULL);

-- What each site's pages have in common; see profiles/. 'profiled change' and 'profiled bans' in `metadata` tell
-- how far they are up to date, and 'profiled sites' which large sites wait; see staleness.py.
CREATE TABLE site_profiles (origin TEXT PRIMARY KEY, profile BLOB NOT NULL);

-- The latest change to each URL that the index holds or held. The index records the last one that it has seen.
CREATE TABLE changes (number INTEGER PRIMARY KEY AUTOINCREMENT, url INTEGER NOT NULL UNIQUE);

-- Each URL's outcome, a name in url_status.py. A page stays 'stored' while its latest visit failed.
CREATE VIEW outcomes AS
SELECT urls.*, CASE pages.is_canonical WHEN 1 THEN 'stored' WHEN 0 THEN 'duplicate' ELSE status END AS outcome
FROM urls LEFT JOIN pages ON pages.url = urls.id;

-- The remaining tables are empty unless the store is a shard of a cluster.

-- URLs to forward to other shards, kept until they are delivered. Ids only rise, so one number tells how far
-- a reader has come.
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, pass INTEGER, shard INTEGER, message BLOB);

-- The contents that count towards --max-pages.
CREATE TABLE tally (id INTEGER PRIMARY KEY AUTOINCREMENT, pass INTEGER, fingerprint TEXT);

-- The link signals that the driver computed, by the index's key of each page, until the index has taken them.
CREATE TABLE signals (key INTEGER PRIMARY KEY, signals BLOB NOT NULL);

-- Pages whose canonical URL is on another shard. A page that changes is no longer known to be one.
CREATE TABLE remote_duplicates (url INTEGER PRIMARY KEY);
CREATE TRIGGER release_remote_duplicate AFTER INSERT ON changes BEGIN
    DELETE FROM remote_duplicates WHERE url = NEW.url;
END;
