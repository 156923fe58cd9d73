"""Steps of other people's models and libraries, for record.py:  python3 workloads.py NAME

Each is built with random weights and warmed up. It then waits for a line on standard input, so that it is
timed alone on the GPU.
"""

# mypy: disable-error-code="import-not-found"
import ctypes
import sys
from collections.abc import Callable
from typing import Any

Step = Callable[[], Any]
DEVELOPMENT: dict[str, Callable[[], Step]] = {}
FRESH: dict[str, Callable[[], Step]] = {}


def torch_step(model: Any, inputs: Any, dtype: str, mode: str) -> Step:
    """`inputs` are a tensor or keywords. `mode` may hold "train", "compiled" and "nhwc"."""
    import torch

    def placed(value: Any) -> Any:
        value = value.to("cuda", getattr(torch, dtype) if value.is_floating_point() else value.dtype)
        return (
            value.contiguous(memory_format=torch.channels_last)
            if "nhwc" in mode and value.dim() == 4
            else value
        )

    model = model.to("cuda", getattr(torch, dtype)).train("train" in mode)
    if "nhwc" in mode:
        model = model.to(memory_format=torch.channels_last)
    forward = torch.compile(model) if "compiled" in mode else model
    given = (
        {key: placed(value) for key, value in inputs.items()} if isinstance(inputs, dict) else placed(inputs)
    )

    def run() -> Any:
        return forward(**given) if isinstance(given, dict) else forward(given)

    if "train" not in mode:
        infer: Step = torch.no_grad()(run)
        return infer
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)

    def train() -> None:
        output = run()
        output = output if torch.is_tensor(output) else output[0]
        (output if output.dim() == 0 else output.float().square().mean()).backward()
        optimiser.step()
        optimiser.zero_grad()

    return train


def vision(name: str, batch: int, dtype: str, mode: str = "", **options: Any) -> Callable[[], Step]:
    def build() -> Step:
        import torch

        if name.startswith("timm/"):
            import timm

            model = timm.create_model(name.removeprefix("timm/"), **options)
        else:
            import torchvision

            model = torchvision.models.get_model(name, **options)
        shape = (3, 16, 112, 112) if name == "r3d_18" else (3, 224, 224)
        return torch_step(model, torch.randn(batch, *shape), dtype, mode)

    return build


def language(
    kind: str, batch: int, tokens: int, dtype: str, mode: str = "", **sizes: Any
) -> Callable[[], Step]:
    def build() -> Step:
        import torch
        import transformers

        cls = getattr(transformers, kind)
        config = cls.config_class(**sizes)
        config.use_cache = False
        ids = torch.randint(4, config.vocab_size, (batch, tokens))
        inputs = {"input_ids": ids} | ({"labels": ids} if "train" in mode or "Conditional" in kind else {})
        return torch_step(cls(config), inputs, dtype, mode)

    return build


def recurrent(kind: str, batch: int, width: int, dtype: str, mode: str) -> Callable[[], Step]:
    def build() -> Step:
        import torch

        return torch_step(getattr(torch.nn, kind)(width, width), torch.randn(6, batch, width), dtype, mode)

    return build


def products() -> Step:
    import torch

    shapes = [
        (torch.bfloat16, 1, 4096, 4096, 4096),
        (torch.bfloat16, 1, 8192, 8192, 2048),
        (torch.bfloat16, 1, 2048, 2048, 2048),
        (torch.bfloat16, 1, 1024, 1024, 1024),
        (torch.bfloat16, 1, 512, 512, 16384),
        (torch.bfloat16, 1, 16384, 4096, 256),
        (torch.bfloat16, 1, 16, 8192, 8192),
        (torch.bfloat16, 1, 1, 8192, 4096),
        (torch.float16, 1, 1001, 1003, 1005),
        (torch.float16, 64, 512, 512, 64),
        (torch.float32, 1, 2048, 2048, 2048),
        (torch.float32, 32, 256, 256, 256),
        (torch.float64, 1, 2048, 2048, 1024),
    ]
    pairs = [
        [torch.randn(b, *sides, dtype=t, device="cuda") for sides in ((m, k), (k, n))]
        for t, b, m, n, k in shapes
    ]
    x, w = (torch.randn(n, 4096, device="cuda").to(torch.float8_e4m3fn) for n in (2048, 4096))
    one = torch.ones((), device="cuda")
    rows, experts = (
        torch.randn(*s, dtype=torch.bfloat16, device="cuda") for s in ((8192, 1024), (8, 2048, 1024))
    )
    ends = torch.arange(1024, 8193, 1024, dtype=torch.int32, device="cuda")
    q = torch.randn(4, 16, 2048, 128, dtype=torch.bfloat16, device="cuda")

    def step() -> None:
        for a, b in pairs:
            torch.matmul(a.squeeze(0), b.squeeze(0))
        torch._scaled_mm(x, w.t(), one, one, out_dtype=torch.bfloat16)
        torch._grouped_mm(rows, experts.transpose(1, 2), ends)
        for backend in (
            torch.nn.attention.SDPBackend.CUDNN_ATTENTION,
            torch.nn.attention.SDPBackend.FLASH_ATTENTION,
        ):
            with torch.nn.attention.sdpa_kernel(backend):
                torch.nn.functional.scaled_dot_product_attention(q, q, q)
                torch.nn.functional.scaled_dot_product_attention(q, q, q, is_causal=True)

    return step


def graph_network() -> Step:
    import torch
    from torch_geometric.nn import GraphSAGE

    inputs = {"x": torch.randn(20000, 128), "edge_index": torch.randint(20000, (2, 100000))}
    return torch_step(GraphSAGE(128, 256, 2), inputs, "float32", "train")


def cupy_arrays() -> Step:
    import cupy as cp
    import cupyx.scipy.sparse as sparse

    image, signals = cp.random.rand(2048, 2048, dtype="f4"), cp.random.rand(4096, 1000).astype("c8")
    keys, vector = cp.random.randint(0, 1 << 10, 1 << 18, dtype="i4"), cp.random.rand(1 << 22, dtype="f4")
    n = 1 << 19
    matrix = sparse.diags([1.0] * 5, [-700, -1, 0, 1, 700], (n, n), "csr", "f4")
    square = cp.random.rand(256, 256) + 256 * cp.eye(256)
    return lambda: (
        (
            cp.fft.rfft2(image),
            cp.fft.fft(signals),
            cp.sort(keys),
            cp.cumsum(vector),
            image.sum(0),
            image.argmax(1),
        ),
        (matrix @ vector[:n], cp.linalg.cholesky(square), cp.exp(image).T.copy()),
    )


def cupy_science() -> Step:
    import cupy as cp
    import cupyx.scipy.ndimage as ndimage
    import cupyx.scipy.sparse as sparse

    image, volume = cp.random.rand(1536, 2048, dtype="f4"), cp.random.rand(128, 128, 192).astype("c16")
    keys, n = cp.random.randint(0, 1 << 8, 200000, dtype="i4"), 1 << 16
    matrix = sparse.diags([1.0] * 7, [-1600, -40, -1, 0, 1, 40, 1600], (n, n), "csr", "f8")
    columns, systems = (
        cp.random.rand(n, 32),
        cp.random.rand(512, 24, 24, dtype="f4") + 24 * cp.eye(24, dtype="f4"),
    )
    tall = cp.random.rand(1024, 32, dtype="f4")
    return lambda: (
        (ndimage.gaussian_filter(image, 2), ndimage.sobel(image), cp.fft.fftn(volume), cp.fft.irfft(image)),
        (cp.argsort(keys), cp.bincount(keys), matrix @ columns, image.var(1), cp.cumprod(image.ravel())),
        (cp.linalg.inv(systems), cp.linalg.qr(tall, "r")),
    )


def cupy_signals() -> Step:
    import cupy as cp
    import cupyx.scipy.ndimage as ndimage

    image, rows = cp.random.rand(1280, 1920, dtype="f4"), cp.random.rand(3000, 768)
    signal, volume = cp.random.rand(3 << 20).astype("c8"), cp.random.rand(96, 160, 160, dtype="f4")
    order = cp.random.permutation(3000)
    return lambda: (
        (
            ndimage.uniform_filter(volume, 5),
            ndimage.maximum_filter(image, 3),
            ndimage.zoom(image, 1.5, order=1),
        ),
        (cp.fft.ifft(signal), cp.fft.rfft(rows), cp.abs(signal).max(), cp.linalg.norm(rows, axis=0)),
        (rows[order], cp.roll(volume, 7, 1), cp.diff(image, axis=0), cp.cumsum(rows.ravel()), rows.T @ rows),
    )


def flax_step(make: Callable[[Any], Any], shape: tuple[int, ...]) -> Callable[[], Step]:
    def build() -> Step:
        import flax.linen
        import jax

        model, x = make(flax.linen), jax.random.normal(jax.random.key(0), shape)
        weights = jax.jit(model.init)(jax.random.key(1), x)
        gradient = jax.jit(jax.grad(lambda w, x: (model.apply(w, x) ** 2).mean()))
        return lambda: jax.block_until_ready(gradient(weights, x))

    return build


def flax_encoder(nn: Any) -> Any:
    return nn.Sequential([nn.LayerNorm(), nn.SelfAttention(8), nn.Dense(2048), nn.gelu, nn.Dense(512)])


def flax_convolutions(nn: Any) -> Any:
    return nn.Sequential([nn.Conv(64, (3, 3)), nn.relu, nn.GroupNorm(8), nn.Conv(128, (3, 3), 2), nn.silu])


def flax_mlp(nn: Any) -> Any:
    return nn.Sequential([nn.Dense(1536), nn.tanh, nn.RMSNorm(), nn.Dense(1000), nn.log_softmax])


def decoder(width: int, heads: int, inner: int, words: int, **more: Any) -> dict[str, Any]:
    sizes = {
        "hidden_size": width,
        "num_attention_heads": heads,
        "intermediate_size": inner,
        "vocab_size": words,
    }
    return sizes | {"num_hidden_layers": 1} | more


LLAMA = decoder(2048, 16, 5632, 8000, num_key_value_heads=4)
DEVELOPMENT |= {
    "resnet26": vision("timm/resnet26", 32, "float16", "nhwc"),
    "resnet18-fp32": vision("resnet18", 16, "float32"),
    "vit": vision("timm/vit_base_patch16_224", 32, "float16", depth=1),
    "llama-train": language("LlamaForCausalLM", 2, 1024, "bfloat16", "train", **LLAMA),
    "bert-train": language("BertForMaskedLM", 8, 256, "float32", "train", **decoder(768, 12, 3072, 4000)),
    "gpt2-compiled": language("GPT2LMHeadModel", 8, 512, "bfloat16", "compiled", n_layer=1, vocab_size=8192),
    "products": products,
    "cupy-arrays": cupy_arrays,
    "flax-encoder": flax_step(flax_encoder, (16, 256, 512)),
    "alexnet-train": vision("alexnet", 32, "float32", "train"),
    "convnext": vision("timm/convnext_tiny", 32, "bfloat16", "nhwc", depths=(1, 1, 1, 1)),
    "r3d": vision("r3d_18", 4, "float32"),
    "resnet10-compiled": vision("timm/resnet10t", 64, "float16", "compiled nhwc"),
    "qwen-train": language(
        "Qwen2ForCausalLM",
        4,
        768,
        "bfloat16",
        "train",
        **decoder(1536, 12, 4096, 6000, num_key_value_heads=2),
    ),
    "t5": language(
        "T5ForConditionalGeneration",
        16,
        192,
        "bfloat16",
        num_layers=1,
        vocab_size=8128,
        decoder_start_token_id=0,
    ),
    "neox-compiled": language(
        "GPTNeoXForCausalLM", 2, 1536, "float16", "compiled", **decoder(1024, 8, 4096, 10240)
    ),
    "opt": language("OPTForCausalLM", 8, 4, "float16", **decoder(2560, 32, 0, 16384, ffn_dim=10240)),
    "gru": recurrent("GRU", 512, 768, "float32", ""),
    "graphsage-train": graph_network,
    "cupy-science": cupy_science,
    "flax-convolutions": flax_step(flax_convolutions, (32, 64, 64, 32)),
}
GEMMA = decoder(1152, 4, 6912, 12288, num_key_value_heads=1, head_dim=256)
FRESH |= {
    "vgg11-train": vision("vgg11_bn", 16, "bfloat16", "train nhwc"),
    "squeezenet": vision("squeezenet1_1", 48, "float32"),
    "swin": vision("timm/swin_tiny_patch4_window7_224", 24, "float16", depths=(2, 1), num_heads=(3, 6)),
    "mixer-compiled": vision("timm/mixer_b16_224", 48, "bfloat16", "compiled"),
    "gemma-train": language("GemmaForCausalLM", 2, 1280, "bfloat16", "train", **GEMMA),
    "phi-compiled": language(
        "PhiForCausalLM", 6, 640, "float16", "compiled", **decoder(1280, 20, 5120, 9216)
    ),
    "bloom": language(
        "BloomForCausalLM", 12, 320, "float16", hidden_size=1024, n_head=16, n_layer=1, vocab_size=7168
    ),
    "roberta": language("RobertaForMaskedLM", 24, 160, "float32", **decoder(512, 8, 2048, 5000)),
    "lstm-train": recurrent("LSTM", 256, 1024, "float16", "train"),
    "cupy-signals": cupy_signals,
    "flax-mlp": flax_step(flax_mlp, (8192, 768)),
}


def main() -> None:
    step = (DEVELOPMENT | FRESH)[sys.argv[1]]()
    driver = ctypes.CDLL("libcuda.so.1")

    def run(steps: int) -> None:
        for _ in range(steps):
            step()
        driver.cuCtxSynchronize()

    def wait_for_turn() -> None:
        print("waiting", flush=True)
        sys.stdin.readline()

    run(2)
    wait_for_turn()
    run(1)
    driver.cuProfilerStart()
    run(2)
    driver.cuProfilerStop()
    wait_for_turn()


if __name__ == "__main__":
    main()
