"""What follows an attempt: its delivery, a resend or a second try."""
