"""Benchmarks, each run beside its peers. See docs/performance.md."""
