"""Whether each claimed value is close enough to the true one."""
