// SPDX-License-Identifier: GPL-2.0
/*
 * Only in the static build. Debian and RHEL ship no libmnl.a, so this is the part of
 * libmnl's interface that the command uses: one socket that talks to the kernel.
 */
#include <errno.h>
#include <libmnl/libmnl.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base.h"

struct mnl_socket {
	int fd;
};

struct mnl_socket *mnl_socket_open2(int bus, int flags)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | flags, bus);
	struct mnl_socket *nl = fd < 0 ? NULL : xzalloc(sizeof(*nl));

	if (nl)
		nl->fd = fd;
	return nl;
}

int mnl_socket_close(struct mnl_socket *nl)
{
	int result = close(nl->fd);

	free(nl);
	return result;
}

/* With no address, it goes to the kernel. */
ssize_t mnl_socket_sendto(const struct mnl_socket *nl, const void *req, size_t siz)
{
	return send(nl->fd, req, siz, 0);
}

ssize_t mnl_socket_recvfrom(const struct mnl_socket *nl, void *buf, size_t siz)
{
	ssize_t whole = recv(nl->fd, buf, siz, MSG_TRUNC);

	if (whole <= (ssize_t)siz)
		return whole;
	errno = ENOSPC;
	return -1;
}

struct nlmsghdr *mnl_nlmsg_put_header(void *buf)
{
	struct nlmsghdr *message = buf;

	*message = (struct nlmsghdr){ .nlmsg_len = NLMSG_HDRLEN };
	return message;
}

void *mnl_nlmsg_get_payload(const struct nlmsghdr *nlh)
{
	return NLMSG_DATA(nlh);
}

size_t mnl_nlmsg_get_payload_len(const struct nlmsghdr *nlh)
{
	return nlh->nlmsg_len - NLMSG_HDRLEN;
}

void mnl_attr_put_u32(struct nlmsghdr *nlh, uint16_t type, uint32_t data)
{
	const struct nlattr header = { .nla_len = NLA_HDRLEN + sizeof(data), .nla_type = type };

	memcpy(mempcpy((char *)nlh + nlh->nlmsg_len, &header, NLA_HDRLEN), &data, sizeof(data));
	nlh->nlmsg_len += header.nla_len;
}

uint16_t mnl_attr_get_type(const struct nlattr *attr)
{
	return attr->nla_type & NLA_TYPE_MASK;
}

void *mnl_attr_get_payload(const struct nlattr *attr)
{
	return (char *)attr + NLA_HDRLEN;
}

uint16_t mnl_attr_get_payload_len(const struct nlattr *attr)
{
	return attr->nla_len - NLA_HDRLEN;
}

uint8_t mnl_attr_get_u8(const struct nlattr *attr)
{
	return *(u8 *)mnl_attr_get_payload(attr);
}

uint32_t mnl_attr_get_u32(const struct nlattr *attr)
{
	return *(u32 *)mnl_attr_get_payload(attr);
}

/* A payload is aligned to only four bytes. */
uint64_t mnl_attr_get_u64(const struct nlattr *attr)
{
	uint64_t value;

	memcpy(&value, mnl_attr_get_payload(attr), sizeof(value));
	return value;
}

const char *mnl_attr_get_str(const struct nlattr *attr)
{
	return mnl_attr_get_payload(attr);
}

/* Of the types, it knows only a terminated string. */
int mnl_attr_validate(const struct nlattr *attr, enum mnl_attr_data_type type)
{
	size_t length = mnl_attr_get_payload_len(attr);

	if (type == MNL_TYPE_NUL_STRING && length && !mnl_attr_get_str(attr)[length - 1])
		return 0;
	errno = EINVAL;
	return -1;
}

bool mnl_attr_ok(const struct nlattr *attr, int len)
{
	return len >= NLA_HDRLEN && attr->nla_len >= NLA_HDRLEN && attr->nla_len <= len;
}

struct nlattr *mnl_attr_next(const struct nlattr *attr)
{
	return (struct nlattr *)((char *)attr + NLA_ALIGN(attr->nla_len));
}

int mnl_attr_parse_payload(const void *payload, size_t payload_len, mnl_attr_cb_t cb, void *data)
{
	const char *end = (const char *)payload + payload_len;
	int result = MNL_CB_OK;

	for (const struct nlattr *at = payload;
	     result == MNL_CB_OK && mnl_attr_ok(at, (int)(end - (const char *)at));
	     at = mnl_attr_next(at))
		result = cb(at, data);
	return result;
}

int mnl_attr_parse(const struct nlmsghdr *nlh, unsigned int offset, mnl_attr_cb_t cb, void *data)
{
	size_t skipped = min64(NLMSG_ALIGN(offset), mnl_nlmsg_get_payload_len(nlh));

	return mnl_attr_parse_payload((char *)NLMSG_DATA(nlh) + skipped,
				      mnl_nlmsg_get_payload_len(nlh) - skipped, cb, data);
}

int mnl_attr_parse_nested(const struct nlattr *attr, mnl_attr_cb_t cb, void *data)
{
	return mnl_attr_parse_payload(mnl_attr_get_payload(attr), mnl_attr_get_payload_len(attr), cb,
				      data);
}

/* @seq and @portid are not checked, and @cb_ctl_array must take the end of a dump. */
int mnl_cb_run2(const void *buf, size_t numbytes, unsigned int seq, unsigned int portid,
		mnl_cb_t cb_data, void *data, mnl_cb_t *cb_ctl_array, unsigned int cb_ctl_array_len)
{
	ssize_t left = (ssize_t)numbytes;
	int result = MNL_CB_OK;

	for (const struct nlmsghdr *message = buf; result == MNL_CB_OK && NLMSG_OK(message, left);
	     message = NLMSG_NEXT(message, left)) {
		unsigned int type = message->nlmsg_type;
		mnl_cb_t take = type >= NLMSG_MIN_TYPE ? cb_data :
				type < cb_ctl_array_len ? cb_ctl_array[type] : NULL;

		if (message->nlmsg_flags & NLM_F_DUMP_INTR) {
			errno = EINTR;
			return MNL_CB_ERROR;
		}
		if (take)
			result = take(message, data);
	}
	return result;
}
