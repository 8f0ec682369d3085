"""The figures that the two papers print, for showing beside ours. None of them was measured by this package."""

ADS_ME = "Al Chanti and Caplier (2019)"

# Table 1: precision, recall, "AUC", MAS, its error and MAD. The paper labels the last three "ms"; they are frames.
TABLE_1 = {
    "casme": (0.8697, 0.9709, 0.9203, 5.1, 0.62, 20),
    "smic-e": (0.8887, 0.9782, 0.9376, 5.9, 0.82, 34),
    "casme2": (0.916, 0.989, 0.9517, 9, 0.95, 66),
}
# Tables 2 and 3: "AUC" by method and database
TABLE_2 = {
    "Li et al. [15]": {"smic-e": 0.6555},
    "Liong et al. [18]": {"smic-e": 0.7287},
    "Li et al. [16]": {"smic-e": 0.8332, "casme2": 0.9298},
    "Borza et al. [4]": {"casme2": 0.934},
    "Duque et al. [6]": {"smic-e": 0.898, "casme2": 0.9513},
    "ADS-ME": {"smic-e": 0.9376, "casme2": 0.9517},
}
TABLE_3 = {
    "LBP-TOP": {"casme": 0.6616, "smic-e": 0.683, "casme2": 0.782},
    "3D-HOG": {"casme": 0.6143, "smic-e": 0.6387, "casme2": 0.719},
    "RCAE": {database: figures[2] for database, figures in TABLE_1.items()},
}
# The bars of Figure 9 that the text gives, on CASME: precision, recall and "AUC" by TW, scales and threshold
FIGURE_9 = {
    (20, "1,2,3", "adaptive"): TABLE_1["casme"][:3],
    (20, "1,2,3", "cross-validated"): (0.8067, 0.9076, 0.8571),
    (20, "1", "adaptive"): (0.7973, 0.836, 0.8166),
}

# Kherchaoui and Houacine (2023)
FMER_ACCURACY = {"casme2": 1.0}  # for all three classifiers; the only rate that its text gives for a whole database
