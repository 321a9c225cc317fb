"""Reports on praise and complaints. Every number comes from a query in queries/reports."""

from ..core.table import Table
from .changes import Comparison
from .filters import Filters
from .report import Report
from .tables import Reports

__all__ = ["Comparison", "Filters", "Report", "Reports", "Table"]
