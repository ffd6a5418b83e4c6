"""What a user can see of toolfix's work: the log, the counts, and the flows in mitmweb."""
