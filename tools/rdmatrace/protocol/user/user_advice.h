/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMATRACE_PROTOCOL_USER_USER_ADVICE_H
#define RDMATRACE_PROTOCOL_USER_USER_ADVICE_H

#include "model/advice.h"

extern const struct protocol_advice user_advice;

#endif
