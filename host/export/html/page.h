/* SPDX-License-Identifier: MIT */
/* The files under page/, as embed.py builds them into the command: two strings of UTF-8. */
#ifndef CYCSPAN_EXPORT_HTML_PAGE_H
#define CYCSPAN_EXPORT_HTML_PAGE_H

extern const unsigned char html_before_data[], html_after_data[];

#endif
