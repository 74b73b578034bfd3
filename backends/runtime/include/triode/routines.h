// The routines that the runtime exports. The library node that expands into one describes its
// operands, and the plugin that provides the node registers it.

#ifndef TRIODE_ROUTINES_H
#define TRIODE_ROUTINES_H

#include <triode/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

triode_routine triode_sort, triode_argsort, triode_fft, triode_integer, triode_print, triode_probe;
triode_routine triode_host, triode_clock;
triode_routine triode_nonzero, triode_zeros;
// Where OpenBLAS is absent, large products use plain loops.
triode_routine triode_gemm;
triode_routine triode_solve, triode_pivots, triode_cholesky, triode_qr, triode_svd, triode_eigh,
    triode_eig, triode_lstsq;
triode_routine triode_mesh_plan, triode_mesh_send, triode_mesh_receive, triode_mesh_reduce;

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
