"""Models as judges of open answers, and experts as the check on them."""
