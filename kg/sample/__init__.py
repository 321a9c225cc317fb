"""Made-up reviews and news sentences about three made-up products, for the demo and the walkthrough."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("sample.csv")
