/* Counts the bytes and files that changes add. */
#include "ccsync/transfer/space_needed.h"

void space_needed_add(
	struct space_needed *sum, const struct change *change, const struct journal *journal)
{
	const bool writes = (change->kind == CHANGE_FILE || change->kind == CHANGE_COPY) &&
		(journal == NULL ||
			!journal_is_about(
				journal, journal_find(journal, change->path), change->path));

	if (writes) {
		sum->written += change->size;
		sum->bytes += change->size -
			(change->trash ? 0 : MIN_OF(change->expect.size, change->size));
	}
	if (writes || change->kind == CHANGE_MKDIR || change->kind == CHANGE_LINK)
		sum->files += change->expect.type == STAMP_ABSENT;
}

struct space_needed space_needed_of(const struct changes *changes, const struct journal *journal)
{
	struct space_needed sum = {0};

	for (size_t i = 0; i < changes->count; i++)
		space_needed_add(&sum, &changes->items[i], journal);
	return sum;
}
