"""From footage to a fitted spotter: the HDF5 cache, window sampling and the stages of training."""
