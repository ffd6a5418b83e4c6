"""False calls, doubts and holds on the prose and code of the packages in tests/data/corpus.txt."""

from tests.support.corpus import measure

if __name__ == "__main__":
    found = measure()
    print(f"{found.characters:,} characters; changed: {list(found.changed)}")
    print(f"doubts per million characters: {len(found.doubts) / found.characters * 1e6:.2f}")
    print(f"held: {found.held / found.characters:.3%}; longest hold: {found.longest_hold} characters")
