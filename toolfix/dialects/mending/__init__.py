"""The mends that several APIs share. Each API lists its own in its folder."""
