#include "output/html.h"

#include <float.h>

#include "util/file.h"
#include "util/string_util.h"

constexpr int BAR_PITCH_MAX_PX = 20;

static const char style[] = {
#embed "html_style.css" suffix(, '\0')
};

void html_add(GString *page, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	g_autofree char *text = g_markup_vprintf_escaped(format, args);

	va_end(args);
	g_string_append(page, text);
}

GString *html_begin_page(const char *title)
{
	GString *page = g_string_new(
		"<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
		"<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
		"<meta http-equiv='Content-Security-Policy' content=\"default-src 'none';style-src 'unsafe-inline'\">\n");

	html_add(page, "<title>%s</title>\n<style>\n", title);
	g_string_append(page, style);
	html_add(page, "</style></head><body>\n<h1>%s</h1>", title);
	return page;
}

bool html_write_page(GString *page, const char *path, struct error *error)
{
	g_autoptr(GString) text = g_string_append(page, "</body></html>\n");

	return file_replace(path, text->str, text->len, 0644, WRITE_ATOMIC, error);
}

void html_begin_table(GString *page, const char *const *titles)
{
	g_string_append(page, "<table><tr>");
	for (; *titles; titles++)
		html_add(page, "<th>%s</th>", *titles);
	g_string_append(page, "</tr>\n");
}

void html_add_bar_plot(GString *page, const struct html_bar_plot *plot)
{
	const int pitch = CLAMP(plot->width_px / MAX((int)plot->count, 1), 1, BAR_PITCH_MAX_PX);
	double peak = DBL_MIN;

	for (size_t i = 0; i < plot->count; i++)
		peak = MAX(peak, plot->values[i]);
	html_add(page, "<svg class='plot %s' width='%d' height='%d' role='img' aria-label='%s'>",
		 plot->css_class, plot->width_px, plot->height_px, plot->label);
	for (size_t i = 0; i < plot->count; i++) {
		const int height = 1 + (int)(plot->values[i] / peak * (plot->height_px - 1));
		char tooltip[32];

		TEXT_SET(tooltip, plot->values[i] < 1 ? "%.2g" : "%.0f", plot->values[i]);
		html_add(page,
			 "<rect x='%d' y='%d' width='%d' height='%d'><title>%s</title></rect>",
			 (int)i * pitch, plot->height_px - height, MAX(pitch - 2, 1), height,
			 tooltip);
	}
	g_string_append(page, "</svg>");
}
