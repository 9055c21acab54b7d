import os


def main() -> None:
    # Between our many small products, numpy's BLAS threads would spin on the cores that the encoder needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from rootwise.cli import app

    app(prog_name="rootwise")


if __name__ == "__main__":
    main()
