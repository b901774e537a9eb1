"""Real servers, databases and proxies for tests, benchmarks and scripts."""
