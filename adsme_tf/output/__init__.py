"""What a run leaves in its folder: stored scores, tables, exports, plots and the review page."""
