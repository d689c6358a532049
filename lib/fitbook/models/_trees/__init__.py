"""What the tree methods share: ranks, the order of levels, growing, pruning and rules."""
