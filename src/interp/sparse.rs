//! A sparse array whose copies share what neither has changed, so that saving a state is free.

use std::rc::Rc;

const DIGIT_BITS: u32 = 4;
const FANOUT: usize = 1 << DIGIT_BITS;

#[derive(Clone)]
pub struct Sparse<T> {
    root: Node<T>,
    /// Keys have this many bits.
    key_bits: u32,
}

#[derive(Clone)]
enum Node<T> {
    Empty,
    Leaf(Rc<T>),
    Branch(Rc<[Node<T>; FANOUT]>),
}

impl<T> Default for Sparse<T> {
    fn default() -> Self {
        Sparse { root: Node::Empty, key_bits: 0 }
    }
}

fn digit(key: u64, shift: u32) -> usize {
    (key >> shift) as usize % FANOUT
}

impl<T: Clone> Sparse<T> {
    #[inline]
    pub fn get(&self, key: u64) -> Option<&T> {
        if key >> self.key_bits != 0 {
            return None;
        }
        let (mut node, mut shift) = (&self.root, self.key_bits);
        while let Node::Branch(children) = node {
            shift -= DIGIT_BITS;
            node = &children[digit(key, shift)];
        }
        node.leaf()
    }

    /// Keys are below 2^60.
    #[inline]
    pub fn get_or_insert_with(&mut self, key: u64, make: impl FnOnce() -> T) -> &mut T {
        let node = self.node(key);
        if let Node::Empty = node {
            *node = Node::Leaf(Rc::new(make()));
        }
        let Node::Leaf(value) = node else { unreachable!("branches end above the last digit") };
        Rc::make_mut(value)
    }

    pub fn insert(&mut self, key: u64, value: T) {
        *self.node(key) = Node::Leaf(Rc::new(value));
    }

    pub fn remove(&mut self, key: u64) {
        *self.node(key) = Node::Empty;
    }

    #[inline]
    fn node(&mut self, key: u64) -> &mut Node<T> {
        let childless = || Node::Branch(Rc::new(std::array::from_fn(|_| Node::Empty)));
        while key >> self.key_bits != 0 {
            let mut children = std::array::from_fn(|_| Node::Empty);
            std::mem::swap(&mut children[0], &mut self.root);
            self.root = Node::Branch(Rc::new(children));
            self.key_bits += DIGIT_BITS;
        }
        let (mut node, mut shift) = (&mut self.root, self.key_bits);
        while shift > 0 {
            if let Node::Empty = node {
                *node = childless();
            }
            let Node::Branch(children) = node else { unreachable!("leaves lie at the last digit") };
            shift -= DIGIT_BITS;
            node = &mut Rc::make_mut(children)[digit(key, shift)];
        }
        node
    }

    pub fn for_each(&self, visit: &mut impl FnMut(&T)) {
        self.root.for_each(visit);
    }

    /// Whether `alike` holds at each key whose entry the two do not share. It may say no for arrays
    /// that have held different keys.
    pub fn matches(&self, other: &Self, alike: &mut impl FnMut(Option<&T>, Option<&T>) -> bool) -> bool {
        self.key_bits == other.key_bits && self.root.matches(&other.root, alike)
    }
}

impl<T> Node<T> {
    #[inline]
    fn leaf(&self) -> Option<&T> {
        if let Node::Leaf(value) = self { Some(value) } else { None }
    }

    fn child(&self, index: usize) -> &Node<T> {
        if let Node::Branch(children) = self { &children[index] } else { self }
    }

    fn for_each(&self, visit: &mut impl FnMut(&T)) {
        match self {
            Node::Empty => {}
            Node::Leaf(value) => visit(value),
            Node::Branch(children) => children.iter().for_each(|child| child.for_each(visit)),
        }
    }

    fn matches(&self, other: &Self, alike: &mut impl FnMut(Option<&T>, Option<&T>) -> bool) -> bool {
        match (self, other) {
            (Node::Empty, Node::Empty) => true,
            (Node::Leaf(a), Node::Leaf(b)) if Rc::ptr_eq(a, b) => true,
            (Node::Branch(a), Node::Branch(b)) if Rc::ptr_eq(a, b) => true,
            (Node::Branch(_), _) | (_, Node::Branch(_)) => {
                (0..FANOUT).all(|index| self.child(index).matches(other.child(index), alike))
            }
            _ => alike(self.leaf(), other.leaf()),
        }
    }
}
