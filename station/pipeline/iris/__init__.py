"""Locate, unwrap, assess and embed an iris."""
