"""The polarity scale. The queries take these values as parameters, and training fits to them."""

HALF_POLARITY_TOTAL = 0.75
"""polarity = total / (|total| + HALF_POLARITY_TOTAL)."""

NEUTRAL_POLARITY = 0.25
"""A polarity nearer to zero than this is labelled neutral."""

MIN_EMOTION = 0.02
"""The minimum sum of terms for a pole of the Hourglass to be reported."""

NEUTRAL_TOTAL = HALF_POLARITY_TOTAL * NEUTRAL_POLARITY / (1 - NEUTRAL_POLARITY)
