"""User-facing reasons for undefined values, and suffixes of method names."""

NO_UNITS = "There is nothing to count."
NO_POSITIVES = "There are no positive cases."
NO_NEGATIVES = "There are no negative cases."
NONE_FLAGGED = "Nobody is flagged at this threshold."
ALL_FLAGGED = "Everybody is flagged at this threshold."
NO_FALSE_ALARMS = "There are no false alarms, so the ratio has no upper limit."
NO_MISSES = "There are no misses, so the ratio has no upper limit."
NONE_CORRECTLY_CLEARED = "No negative case is cleared, so the ratio has no upper limit."
FITTED_TIES = "Isotonic steps were fitted to these outcomes, which flatters the areas."

# Ends the name of a method whose interval allows for several rows from one patient.
CLUSTERED = ", allowing for repeated patients"
# The same, where the allowance is a design effect with small-sample corrections.
CLUSTERED_CORRECTED = CLUSTERED + " (design effect with a small-sample correction)"
# The same for sampling weights: in a sandwich variance, and as an effective sample size.
WEIGHTED = ", with sampling weights"
WEIGHTED_EFFECTIVE = ", on the effective sample size of the weights"
