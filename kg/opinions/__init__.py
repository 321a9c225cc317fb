"""Conversion of readings to scored quads, with reports and corrections."""
