import sys


def main() -> None:
    # The form that `rootwise hook --setup` prints runs before every prompt, so it skips the command-line library.
    options = dict(zip(sys.argv[2::2], sys.argv[3::2], strict=False))
    if sys.argv[1:2] == ["hook"] and len(sys.argv) == 6 and options.keys() in ({"--db", "--user"}, {"--url", "--user"}):
        from rootwise.integrations.hook import run

        run(options.get("--db", ""), options["--user"], options.get("--url"))
        return
    import atexit
    import gc

    # Loading makes many objects and frees few, so collecting them as often as usual, and again at exit, is wasted time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from rootwise.cli import app

    app(prog_name="rootwise")


if __name__ == "__main__":
    main()
