"""From files to block sequences: decoding, face tracking, motion and the block grid."""
