"""What describes a window of a block, other than the autoencoder; and the sliding that all share."""
