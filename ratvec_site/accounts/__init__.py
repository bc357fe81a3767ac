"""Who is calling: tokens, quotas and throttled sign-in."""
