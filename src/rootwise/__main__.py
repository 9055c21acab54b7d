from rootwise.cli import app


def main() -> None:
    app(prog_name="rootwise")


if __name__ == "__main__":
    main()
