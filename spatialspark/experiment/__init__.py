"""The experiments of Collell, Van Gool and Moens (2018): plan, folds, statistics and report."""
