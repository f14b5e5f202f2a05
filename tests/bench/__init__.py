"""Times ccsync and its peers. scripts/bench runs this, on the parts of tests/e2e/harness."""
