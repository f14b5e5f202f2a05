/* Finding the cause of a "Failure". */
#include "tree/sftp/diagnose.h"

/* A disk counts as full a little early: it keeps reserves, and others free space meanwhile. */
enum { SPARE_BYTES = 1 << 20, SPARE_PARTS = 100, SPARE_FILES = 32 };

enum fault sftp_diagnose(const struct sftp_answer *space, uint64_t bytes, enum fault otherwise)
{
	struct sftp_space disk;

	if (!sftp_packet_read_space(reader_of(&space->bytes), &disk))
		return otherwise == FAULT_QUOTA ? FAULT_NO_SPACE : otherwise;
	if (disk.read_only)
		return FAULT_READ_ONLY;
	if (!fault_is_full(otherwise) && otherwise != FAULT_IO)
		return otherwise;
	if (disk.files_total > 0 && disk.files_free == 0 && (bytes == 0 || disk.bytes_free > bytes))
		return FAULT_NO_INODES;
	if (disk.bytes_total > 0 &&
		(disk.bytes_free <= bytes ||
			disk.bytes_free < MAX_OF(SPARE_BYTES, disk.bytes_total / SPARE_PARTS)))
		return FAULT_NO_SPACE;
	return disk.files_total > 0 && disk.files_free < SPARE_FILES ? FAULT_NO_INODES : otherwise;
}

bool sftp_diagnose_other_disk(const struct sftp_answer *one, const struct sftp_answer *other)
{
	struct sftp_space a, b;

	return sftp_packet_read_space(reader_of(&one->bytes), &a) &&
		sftp_packet_read_space(reader_of(&other->bytes), &b) &&
		(a.disk != b.disk || a.bytes_total != b.bytes_total);
}
