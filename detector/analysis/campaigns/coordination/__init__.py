"""The search for groups of accounts that act together more often than chance allows.

`activity` indexes the posts, `candidates` proposes groups, `events` lists what a group did
together, `significance` tests it, `messages` handles groups that share a single message,
`pumps` those that fill a promoted cashtag, and `search` runs them in turn.
"""
