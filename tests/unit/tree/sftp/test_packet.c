#include <criterion/criterion.h>

#include "tree/sftp/diagnose.h"

#define BYTES(text) ((struct reader){(const uint8_t *)(text), sizeof(text) - 1})
#define ID "\0\0\0\7"

static bool decodes(struct reader packet)
{
	struct sftp_reply reply;

	return sftp_packet_decode_reply(packet, &reply);
}

Test(sftp_packet, a_reply_that_is_cut_anywhere_is_malformed)
{
	const struct reader replies[] = {BYTES("\145" ID "\0\0\0\2"), BYTES("\146" ID "\0\0\0\2hi"),
		BYTES("\147" ID "\0\0\0\4data"),
		BYTES("\150" ID "\0\0\0\1"
		      "\0\0\0\1a"
		      "\0\0\0\1b"
		      "\0\0\0\4"
		      "\0\0\201\244"),
		BYTES("\151" ID "\200\0\0\17"
		      "\0\0\0\0\0\0\0\5"
		      "uid.gid.modeatimmtim"
		      "\0\0\0\1"
		      "\0\0\0\1k"
		      "\0\0\0\1v")};

	for (size_t i = 0; i < COUNT_OF(replies); i++) {
		cr_assert(decodes(replies[i]), "reply %zu", i);
		for (size_t len = 0; len < replies[i].left; len++)
			cr_assert_not(decodes((struct reader){replies[i].next, len}));
	}
}

Test(sftp_packet, values_out_of_range_are_malformed)
{
	static const uint8_t long_handle[300] = {SFTP_TYPE_HANDLE, [7] = 1, [8] = 1};

	cr_assert_not(decodes((struct reader){long_handle, sizeof(long_handle)}));
	cr_assert_not(decodes(BYTES("\3" ID "\0\0\0\0")), "a request");
	cr_assert_not(decodes(BYTES("\150" ID "\0\0\0\0")), "no names");
	cr_assert_not(decodes(BYTES("\150" ID "\377\377\377\377")), "too many names");
	cr_assert_not(decodes(BYTES("\150" ID "\0\0\0\1"
				    "\0\0\0\0"
				    "\0\0\0\0"
				    "\0\0\0\0")),
		"empty");
	cr_assert_not(decodes(BYTES("\150" ID "\0\0\0\1"
				    "\0\0\0\3a\0b"
				    "\0\0\0\0"
				    "\0\0\0\0")),
		"NUL");
	cr_assert_not(decodes(BYTES("\151" ID "\0\0\0\1"
				    "\200\0\0\0\0\0\0\0")),
		"a negative size");
}

Test(sftp_packet, a_server_cannot_claim_that_the_link_was_lost)
{
	struct sftp_reply reply;

	cr_assert(sftp_packet_decode_reply(BYTES("\145" ID "\0\0\0\11"), &reply));
	cr_assert_eq(reply.status, SFTP_FAILURE);
}

Test(sftp_packet, a_file_without_a_size_or_a_time_is_unknown)
{
	cr_assert_eq(
		sftp_stamp(&(struct sftp_attrs){.fields = SFTP_HAS_MODE, .mode = 0100644}).type,
		STAMP_UNKNOWN);
	cr_assert_eq(sftp_stamp(&(struct sftp_attrs){0}).type, STAMP_UNKNOWN);
}

Test(sftp_packet, a_greeting_of_the_first_format_is_read_and_a_newer_one_refused)
{
	uint8_t greeting[] = "\1"
			     "\0\3\377\377"
			     "\0\0\200\0"
			     "\0\0\100\0"
			     "\0\0\0\144"
			     "\0\0\0\22"
			     "\1\2"
			     "\0\0\0\0\0\0\0\5"
			     "\0\0\0\0\0\0\0\0";
	struct sftp_server_facts facts;

	cr_assert(sftp_server_facts_read(BYTES(greeting), &facts));
	cr_assert(facts.read_max == 32768 && facts.write_max == 16384 && facts.handles_max == 100);
	cr_assert(facts.has_umask && facts.umask == 022);
	cr_assert_eq(facts.clock, SFTP_CLOCK_UNKNOWN, "our own clock was set since");
	greeting[0]++;
	cr_assert_not(sftp_server_facts_read(BYTES(greeting), &facts));
}

static enum fault diagnosis(
	uint64_t blocks_free, uint64_t files_free, uint64_t flags, uint64_t bytes)
{
	const uint64_t fields[] = {4096, 4096, 1000000, blocks_free, blocks_free, 5000, files_free,
		files_free, 1, flags, 255};
	struct sftp_answer space = {0};

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		buf_u64(&space.bytes, fields[i]);

	const enum fault fault = sftp_diagnose(&space, bytes, FAULT_QUOTA);
	buf_free(&space.bytes);
	return fault;
}

Test(sftp_packet, a_failure_is_told_by_the_state_of_the_disk)
{
	cr_assert_eq(diagnosis(0, 100, 0, 10), FAULT_NO_SPACE);
	cr_assert_eq(diagnosis(0, 0, 0, 10), FAULT_NO_SPACE);
	cr_assert_eq(diagnosis(500000, 0, 0, 0), FAULT_NO_INODES);
	cr_assert_eq(diagnosis(500000, 100, 0, 10), FAULT_QUOTA);
	cr_assert_eq(diagnosis(500000, 100, 1, 10), FAULT_READ_ONLY);
	cr_assert_eq(
		sftp_diagnose(&(struct sftp_answer){.status = SFTP_UNSUPPORTED}, 0, FAULT_QUOTA),
		FAULT_NO_SPACE);
}
