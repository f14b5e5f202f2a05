"""The faults that sync tools are known for. docs/internals/safety.md says which test holds which promise."""

import pytest

pytest.register_assert_rewrite("faults.checks", "faults.sync")
