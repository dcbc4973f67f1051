"""Memory that looks after itself: expiry, decay, consolidation and reflection."""
