/* Wide characters take two columns, and combining ones none. */
#ifndef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700 /* NOLINT: wcwidth needs it */
#endif

#include "cli/browse/fit.h"

#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#include "ccsync/base/buf.h"

#define GAP "\xe2\x80\xa6" /* an ellipsis; a tilde would pass for the home folder */

struct glyph {
	size_t len, width;
	bool printable; /* in this locale; otherwise it is shown as a question mark */
};

static struct glyph glyph_at(const char *text)
{
	mbstate_t state = {0};
	wchar_t wide = 0;
	const size_t left = strnlen(text, 4);
	const size_t len = mbrtowc(&wide, text, left, &state);

	if (len == 0 || len > left)
		return (struct glyph){.len = 1, .width = 1};

	const int width = wcwidth(wide);
	return (struct glyph){
		.len = len, .width = width >= 0 ? (size_t)width : 1, .printable = width >= 0};
}

size_t fit_width(const char *text)
{
	size_t width = 0;

	while (*text != '\0') {
		const struct glyph glyph = glyph_at(text);

		width += glyph.width;
		text += glyph.len;
	}
	return width;
}

size_t fit_prefix(const char *text, size_t width)
{
	size_t len = 0;

	while (text[len] != '\0') {
		const struct glyph glyph = glyph_at(text + len);

		if (glyph.width > width)
			break;
		width -= glyph.width;
		len += glyph.len;
	}
	return len;
}

/* The longest end that fits. */
static const char *suffix(const char *text, size_t width)
{
	for (size_t left = fit_width(text); left > width;) {
		const struct glyph glyph = glyph_at(text);

		left -= glyph.width;
		text += glyph.len;
	}
	return text;
}

static void add_printable(struct buf *out, const char *text, size_t len)
{
	for (size_t at = 0; at < len;) {
		const struct glyph glyph = glyph_at(text + at);

		buf_add(out, glyph.printable ? text + at : "?", glyph.printable ? glyph.len : 1);
		at += glyph.len;
	}
}

char *fit_text(const char *text, size_t width, enum fit_rule rule)
{
	struct buf out = {0};

	if (rule == FIT_CLIP || width == 0 || fit_width(text) <= width) {
		add_printable(&out, text, fit_prefix(text, width));
	} else {
		add_printable(&out, text, fit_prefix(text, rule == FIT_KEEP_ENDS ? width / 2 : 0));
		buf_add_text(&out, glyph_at(GAP).len > 1 ? GAP : "+");

		const char *tail = suffix(text, width - fit_width(buf_string(&out)));
		add_printable(&out, tail, strlen(tail));
	}
	buf_printf(&out, "%*s", (int)(width - fit_width(buf_string(&out))), "");
	return buf_detach(&out);
}
