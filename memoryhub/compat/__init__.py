"""Other systems' protocols. Each is a thin translation onto the same write and recall functions as `/v1`."""
