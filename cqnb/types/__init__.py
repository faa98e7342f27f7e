"""The method of types: each node's possible responses, and the shares of cases that have them."""
