"""The method of regression: each node is fitted on the nodes before it, as queries need them."""
