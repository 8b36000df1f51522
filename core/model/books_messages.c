#include "core/model/books_messages.h"

SCHEMA(term, TERM)
SCHEMA(books_order, BOOKS_ORDER)
SCHEMA(books_change, BOOKS_CHANGE)
SCHEMA(books_report, BOOKS_REPORT)
SCHEMA(books_query, BOOKS_QUERY)
SCHEMA(figures, FIGURES)
SCHEMA(books_page, BOOKS_PAGE)
SCHEMA(totals_query, TOTALS_QUERY)
SCHEMA(totals, TOTALS)
SCHEMA(imported, IMPORTED)
