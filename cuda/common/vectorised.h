/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For the CPU back end's inner loops, which are plain C that the compiler vectorises. Their files
 * are listed in cuv_vector_sources, whose library is compiled with the necessary options. */
#pragma once

/* Function multiversioning: compiles a function, with all that is inlined in it, for each
 * generation of x86-64, and chooses one when the plugin is loaded. All give the same results.
 * ThreadSanitizer cannot run the resolver, which is called before the sanitizer has started, and
 * AddressSanitizer takes minutes to compile it. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define CUV_VECTORISED __attribute__ ((target_clones ("avx512f", "avx2", "default")))
#else
#define CUV_VECTORISED
#endif
