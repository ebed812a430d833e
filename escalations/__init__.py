"""The staff's side: the queue, the inbox, quality and accounts."""
