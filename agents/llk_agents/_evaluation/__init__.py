"""Playing policies on boards, and reporting how they did."""
