"""What toolfix sets up around itself: options, listeners, and the process."""
