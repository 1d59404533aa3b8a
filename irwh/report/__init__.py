"""Report: dashboards, pages, figures and result folders."""
