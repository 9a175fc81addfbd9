"""Runs the GPU's kernels with no GPU, since numba-cuda-mlir has no simulator.

Each kernel really is compiled for an H100, to PTX and to a cubin. What runs is the LLVM IR from
which that PTX was made, built for this CPU instead, one thread after another. So this tests how
the CUDA compiler reads the rules, the layout of arguments, and the whole api. It does not test
NVIDIA's optimiser, the driver, or `Gpu.launch`.
"""

import ctypes
import functools
import re
from types import SimpleNamespace

import llvmlite.binding as llvm
import torch
from numba_cuda_mlir.mlir_optimization import get_llvmir
from numba_cuda_mlir.numba_cuda.cudadrv import devices

from gopoo_env.envs.cuda import gpu
from gopoo_env.envs.cuda.compiler import Compiler, parameters

CHIP = "sm_90"
STORED_AS = {"state": torch.int64, "uint64": torch.int64, "boolean": torch.bool}

# Runs every thread of the grid, last first, as no kernel may count on an order.
GRID = """
@thread = internal global i64 0

define void @run_grid(i64 %threads, ptr %words) {{
start:
  {loads}
  br label %next
next:
  %left = phi i64 [%threads, %start], [%now, %next]
  %now = sub i64 %left, 1
  store i64 %now, ptr @thread
  call void @{symbol}({arguments})
  %more = icmp ne i64 %now, 0
  br i1 %more, label %next, label %done
done:
  ret void
}}
"""
REGISTER = """
define internal i32 @register_{name}() {{
  %thread = load i64, ptr @thread
  %wide = {operation}, {block}
  %value = trunc i64 %wide to i32
  ret i32 %value
}}
"""
REGISTERS = {"tid": "urem i64 %thread", "ctaid": "udiv i64 %thread", "ntid": "add i64 0"}
# What the kernels call in NVIDIA's library of mathematics.
LIBDEVICE = {
    "dadd_rn": "fadd double %a, %b",
    "fmin": "call double @llvm.minnum.f64(double %a, double %b)",
    "fmax": "call double @llvm.maxnum.f64(double %a, double %b)",
}


def install(monkeypatch):
    """From now on `device="cuda"` gives tensors on the CPU, and kernels that run there."""
    card = SimpleNamespace(device=SimpleNamespace(compute_capability=(9, 0)))
    monkeypatch.setattr(devices, "get_context", lambda: card)  # asked even when a chip is named
    monkeypatch.setattr(gpu, "find_device", lambda name: torch.device("cpu"))
    monkeypatch.setattr(gpu, "gpu_for", lambda spec, device, *more: stand_in(spec, *more))


class StandInGpu:
    def __init__(self, spec, write_features=None):
        compiler = functools.cache(lambda chip: Compiler(spec, chip, write_features))
        self.compiled = functools.cache(lambda name, chip: compiler(chip).compile(name))
        self._built = functools.cache(self._build)

    def launch(self, name, threads, *arguments):
        for (element, dimensions), argument in zip(parameters(name), arguments, strict=True):
            if dimensions:
                assert argument.dtype == (STORED_AS.get(element) or getattr(torch, element))
                assert argument.ndim == dimensions + (element == "state")
                assert element != "state" or argument.is_contiguous()
        words = gpu.words(name, arguments)
        run, word_count, engine = self._built(name)
        assert len(words) == word_count
        run(gpu.blocks_for(threads) * gpu.BLOCK, (ctypes.c_int64 * word_count)(*words))
        # The real launch does not look at this flag, so no kernel may ever set it.
        error = engine.get_global_value_address("__numba_cuda_mlir_error_code")
        assert ctypes.c_int32.from_address(error).value == 0

    def _build(self, name):
        compiled = self.compiled(name, CHIP)
        symbol, text = compiled.metadata["func_name"], get_llvmir(compiled.cres)
        kinds = re.search(rf"define ptx_kernel void @{symbol}\((.*)\)", text)[1].split(", ")
        kinds = ["ptr" if kind.endswith("*") else kind for kind in kinds]
        assert set(kinds) <= {"ptr", "i64"}

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(opt=0)
        module = llvm.parse_assembly(for_this_cpu(text) + grid_loop(symbol, kinds))
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        engine = llvm.create_mcjit_compiler(module, machine)
        engine.finalize_object()
        call = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_void_p)
        return call(engine.get_function_address("run_grid")), len(kinds), engine


stand_in = functools.cache(StandInGpu)


def for_this_cpu(text):
    """The same IR, less what marks it as NVIDIA's."""
    text = re.sub(r"^(target |@llvm\.used|!).*$", "", text, flags=re.M)
    text = re.sub(r'asm "mov\.u32 \$0, %(\w+)\.x;", "=r"', r"@register_\1", text)
    for name, operation in LIBDEVICE.items():
        body = f"(double %a, double %b) {{\n  %result = {operation}\n  ret double %result\n}}"
        declared = f"declare double @__nv_{name}(double, double)"
        text = text.replace(declared, f"define double @__nv_{name}{body}")
    foreign = re.findall(r"^.* asm .*|^declare .*@(?:llvm\.nvvm|(?!llvm)).*", text, flags=re.M)
    assert not foreign, f"the stand-in has nothing for {foreign}"
    return text.replace("ptx_kernel ", "") + "".join(
        REGISTER.format(name=name, operation=operation, block=gpu.BLOCK)
        for name, operation in REGISTERS.items()
    )


def grid_loop(symbol, kinds):
    loads = (
        f"%at{n} = getelementptr i64, ptr %words, i64 {n}\n  %word{n} = load {kind}, ptr %at{n}"
        for n, kind in enumerate(kinds)
    )
    arguments = ", ".join(f"{kind} %word{n}" for n, kind in enumerate(kinds))
    return GRID.format(loads="\n  ".join(loads), symbol=symbol, arguments=arguments)
